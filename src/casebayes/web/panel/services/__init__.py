"""What the panel’s pages do. Each function that takes a user checks what they may see and change."""
