# Out and back over generated hills, which are not Kerbin's, and are higher than the cruise.
to: ksc
via: [viewpoint]
places: {viewpoint: [3, -70]}
altitude: 1500
hills: {height: 4000}
