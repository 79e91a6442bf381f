"""Ways to call a function that its signature allows and no seed shows."""
