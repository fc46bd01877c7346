"""What a query is made of, apart from the measures and conditions themselves."""
