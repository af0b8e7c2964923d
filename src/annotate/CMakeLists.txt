# The Caliper-compatible library that applications link.
