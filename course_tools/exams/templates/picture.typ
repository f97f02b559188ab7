#set page(width: auto, height: auto, margin: 0pt)
#let source = json(bytes(sys.inputs.data))
#image(bytes(source), format: "svg")
