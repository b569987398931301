"""The options for painting with `photo`."""


from nstjax.methods.anystyle.options import AnyStyleControls


class PhotoControls(AnyStyleControls):
    pass
