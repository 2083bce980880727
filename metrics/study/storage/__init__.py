"""What is kept on disk: results, marks and recent studies."""
