format: jb-book
root: chapters/index
parts:
  - caption: I. Gaussian series
    chapters:
      - file: chapters/01-introduction
      - file: chapters/02-three-defects
      - file: chapters/03-right-triangle
      - file: chapters/04-gaussian-windows
      - file: chapters/05-spectrum-to-window
      - file: chapters/06-context-laws
      - file: chapters/07-linear-states
      - file: chapters/08-poles
      - file: chapters/09-many-channels
      - file: chapters/10-balanced-truncation
      - file: chapters/11-lower-bounds
      - file: chapters/12-memory-budget
      - file: chapters/13-constant-mixing
      - file: chapters/14-filtered-mixing
      - file: chapters/15-closing-the-gap
  - caption: II. Predictive states
    chapters:
      - file: chapters/16-sequence-space
      - file: chapters/17-predictive-states
      - file: chapters/18-hilbert-space
      - file: chapters/19-reconstruction
      - file: chapters/20-machines
      - file: chapters/21-beyond-symbols
      - file: chapters/22-one-geometry
  - caption: III. In practice
    chapters:
      - file: chapters/23-learned-states
      - file: chapters/24-your-own-data
  - caption: Appendices
    chapters:
      - file: chapters/install
      - file: chapters/assignments
      - file: chapters/primer-projections
      - file: chapters/primer-fourier
      - file: chapters/primer-state-space
      - file: chapters/primer-convergence
      - file: chapters/glossary
      - file: chapters/notation
      - file: chapters/departures
      - file: chapters/statements
      - file: chapters/api
      - file: chapters/references
