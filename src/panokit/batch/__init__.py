"""One file in, one result out, for any number of files."""
