"""`course exam`: choosing problems, drawing their versions, and writing them for paper, Moodle and QTI."""
