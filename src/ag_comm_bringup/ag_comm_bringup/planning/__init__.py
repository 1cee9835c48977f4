"""What a plan tells its user: figures, sentences, maps and files."""
