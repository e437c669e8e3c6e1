"""Which way is up: a network finds it roughly, and straight lines make it exact."""
