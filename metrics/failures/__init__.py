"""Why a score is what it is: failure regions, a summary in words, and fragile scores."""
