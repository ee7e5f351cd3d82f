"""The neural network and the train/test splitters of Mumtaz & Giese."""
