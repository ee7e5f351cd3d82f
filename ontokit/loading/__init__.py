"""From a source (file, folder, URL or object) to a compiled poset, by way of the cache."""
