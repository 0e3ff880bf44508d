"""Works out what each step of a preview really does."""
