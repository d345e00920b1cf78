"""What acting on a score would cost, and whether a score works: the library’s answers as pages."""
