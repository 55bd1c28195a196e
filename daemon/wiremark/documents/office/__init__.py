"""Reading Word, OpenDocument and PowerPoint files."""
