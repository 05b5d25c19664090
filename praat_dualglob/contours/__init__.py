"""F0 and phrases in, model input out: the one path for training and annotation."""
