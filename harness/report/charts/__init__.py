"""Charts as data, drawn by one layout for the page, for SVG and PNG files, and for matplotlib.

The page needs marks that link to rows and a width that follows the window's, and importing
matplotlib alone takes longer than a whole report does this way.
"""
