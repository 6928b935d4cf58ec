package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fencedCode      = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	inlineCode      = regexp.MustCompile("`[^`]*`")
	markdownLink    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor     = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(markdown string) (anchors []string) {
	for _, heading := range markdownHeading.FindAllStringSubmatch(fencedCode.ReplaceAllString(markdown, ""), -1) {
		anchors = append(anchors,
			strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}

// The walk also shows go test's cache every source file, which it would
// otherwise miss: the binary under test is built by another process.
func TestRelativeLinksResolve(t *testing.T) {
	t.Parallel()
	pages := map[string]string{}
	err := filepath.WalkDir(repository, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "node_modules", "dist"}, entry.Name()):
			return fs.SkipDir
		case filepath.Ext(path) == ".md":
			pages[path] = readText(t, path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	readme := pages[filepath.Join(repository, "README.md")]
	for path, markdown := range pages {
		if filepath.Dir(path) == filepath.Join(repository, "docs") {
			contains(t, readme, "(docs/"+filepath.Base(path)+")")
		}
		text := inlineCode.ReplaceAllString(fencedCode.ReplaceAllString(markdown, ""), "")
		for _, link := range markdownLink.FindAllStringSubmatch(text, -1) {
			file, anchor, _ := strings.Cut(link[1], "#")
			if strings.Contains(file, ":") {
				continue
			}
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			if _, err := os.Stat(target); err != nil ||
				anchor != "" && !slices.Contains(anchorsOf(pages[target]), anchor) {
				t.Errorf("%s: the link to %s leads nowhere", path, link[1])
			}
		}
	}
}
