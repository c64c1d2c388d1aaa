# One workflow serves the private repository, its public export and their forks. See docs/publishing.md.
#   private: test, then push the export to the repository named by PUBLIC_REPOSITORY
#   public:  test, then deploy the site and the PDF, which are thus built where no solution has ever been
#   a fork:  test
name: Book

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    outputs:
      is-export: ${{ steps.tree.outputs.is-export }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: tree
        name: Tell the export from the sources
        run: |
          if [ -f .predgeom-export ] && [ ! -e assignments/source ]; then answer=true; else answer=false; fi
          echo "is-export=$answer" >> "$GITHUB_OUTPUT"
      - name: Warn if the solutions are public
        if: ${{ !github.event.repository.private && hashFiles('assignments/source/**') != '' }}
        run: echo "::warning::Anyone can read assignments/source. See docs/publishing.md."
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: constraints.txt
      - run: .ci/run
      # Making the readers' notebooks needs libraries, which the job that holds the key may not install.
      - if: vars.PUBLIC_REPOSITORY != ''
        run: .venv/bin/python -m tools.notebooks --out "$RUNNER_TEMP/notebooks"
        env:
          PREDGEOM_REPOSITORY: ${{ github.server_url }}/${{ vars.PUBLIC_REPOSITORY }}
      - if: vars.PUBLIC_REPOSITORY != ''
        uses: actions/upload-artifact@v7
        with:
          name: notebooks
          path: ${{ runner.temp }}/notebooks
          retention-days: 1

  export:
    needs: test
    if: >-
      github.ref == 'refs/heads/main' && github.event_name != 'pull_request'
      && needs.test.outputs.is-export == 'false' && vars.PUBLIC_REPOSITORY != ''
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment: export
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: notebooks
          path: ${{ runner.temp }}/notebooks
      - name: Load the deploy key
        env:
          GH_TOKEN: ${{ github.token }}
          KEY: ${{ secrets.PUBLIC_DEPLOY_KEY }}
        run: |
          if [ -z "$KEY" ]; then echo "::error::Set the secret PUBLIC_DEPLOY_KEY."; exit 1; fi
          umask 077
          echo "$KEY" > "$RUNNER_TEMP/key"
          gh api meta --jq '"github.com " + .ssh_keys[]' > "$RUNNER_TEMP/hosts"
      # The commit is made in a clone of the public repository, which shares no object with this one.
      - name: Push the export
        env:
          REMOTE: git@github.com:${{ vars.PUBLIC_REPOSITORY }}.git
          GIT_SSH_COMMAND: ssh -i ${{ runner.temp }}/key -o UserKnownHostsFile=${{ runner.temp }}/hosts
        run: |
          git clone --quiet "$REMOTE" "$RUNNER_TEMP/public"
          python3 -m tools.export "$RUNNER_TEMP/public" --notebooks "$RUNNER_TEMP/notebooks"
          cd "$RUNNER_TEMP/public"
          git add --all --force
          if git diff --cached --quiet; then echo "The export is up to date."; exit 0; fi
          git -c user.name='github-actions[bot]' \
            -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --quiet --message 'Update the book'
          git push origin HEAD:refs/heads/main

  site:
    needs: test
    if: >-
      github.ref == 'refs/heads/main' && github.event_name != 'pull_request'
      && needs.test.outputs.is-export == 'true'
      && (!github.event.repository.fork || vars.PUBLISH_SITE == 'true')
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: constraints.txt
      - run: .ci/install
      - run: make pdf book
        env:
          PREDGEOM_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
          PREDGEOM_PDF: _build/pdf/predgeom.pdf
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  # Alone in its job, so that no code of the book runs with these rights.
  deploy:
    needs: site
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5
