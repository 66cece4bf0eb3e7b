uint square(uint x) { return x * x; }
