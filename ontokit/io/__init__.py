"""Reading and writing files: formats, compression, encodings and HTTP."""
