"""Beyond Eduati 2010: signed links at a stated false discovery rate, with a confidence each."""
