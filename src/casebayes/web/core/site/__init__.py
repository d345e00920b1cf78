"""What every page shares: layout, navigation, components, forms and error pages."""
