"""Every sentence about a verdict, made from stored facts. All views of a result share them."""
