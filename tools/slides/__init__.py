"""A deck of slides for each chapter, chosen from its page as the site is built. reveal.js shows them."""
