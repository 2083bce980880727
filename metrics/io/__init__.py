"""The only code that knows file formats. Each reader converts to RAS millimetres at the door."""
