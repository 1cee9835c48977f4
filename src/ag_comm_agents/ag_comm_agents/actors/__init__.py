"""The networks that a policy file can hold. Each is a function of its weights."""
