"""MaterialX: its library of definitions, graphs flattened to its primitive nodes, and its files as USD layers."""
