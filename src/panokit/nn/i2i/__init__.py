"""The parts of Pano-I2I (Kim et al., "Panoramic Image-to-Image Translation"). `panokit.nn` exports them."""
