"""Each module sets the same parts of a report in one medium. Users' words stay words in all."""
