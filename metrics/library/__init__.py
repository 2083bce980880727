"""What `import segsight` offers: the entry points, and results that can show themselves."""
