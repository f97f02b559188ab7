"""From the pages in book/ to the website and to the students' notebooks."""
