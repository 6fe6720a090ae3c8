"""The API's routes, in one file for each resource."""
