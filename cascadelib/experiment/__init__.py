"""What was done and measured: treatments, doses, wells, plates, scale, noise and quality."""
