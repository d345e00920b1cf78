"""Optional single sign-on through an OpenID Connect provider."""
