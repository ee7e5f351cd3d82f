"""GroupEncoder: a 0/1 column for each group of codes, such as a comorbidity."""
