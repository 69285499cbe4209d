//! What the product does, whichever edge asks for it.
