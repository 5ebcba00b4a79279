"""Who may use the dashboard: accounts, the guard before every request, and the sign-in page."""
