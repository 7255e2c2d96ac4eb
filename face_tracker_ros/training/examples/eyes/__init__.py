"""Training examples of single eyes: photographs, and photographed skin round a rendered eyeball."""
