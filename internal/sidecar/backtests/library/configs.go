// Package library finds and reads backtest configs: the operator's own, and the built-in examples.
package library

import (
	"embed"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/yamltext"
)

//go:embed builtin/*.yaml
var builtIn embed.FS

// MaxBytes bounds a config.
const MaxBytes = 64 << 10

var endings = []string{".yaml", ".yml"}

// Library is a folder of configs, which may change at any time, and the
// built-in ones. A file in the folder hides a built-in config of its name.
type Library struct {
	Dir string // "" for none
}

// Entry is a config that a Library has.
type Entry struct {
	Name    string // with its ending
	BuiltIn bool
}

// Stem is a config's name without its ending.
func Stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// List returns the folder's configs, then the built-in ones, each in order of name.
func (l Library) List() ([]Entry, error) {
	var entries []Entry
	if l.Dir != "" {
		files, err := os.ReadDir(l.Dir)
		if err != nil {
			return nil, unreadable("the folder of configs (--configs)", err)
		}
		for _, file := range files {
			if name := file.Name(); !file.IsDir() && name[0] != '.' &&
				slices.Contains(endings, strings.ToLower(path.Ext(name))) {
				entries = append(entries, Entry{Name: name})
			}
		}
	}
	examples, err := builtIn.ReadDir("builtin")
	for _, file := range examples {
		if !slices.ContainsFunc(entries, func(own Entry) bool { return Stem(own.Name) == Stem(file.Name()) }) {
			entries = append(entries, Entry{file.Name(), true})
		}
	}
	return entries, err
}

// Find looks a name up, with or without its ending. The name is only ever
// compared with those that List gives, so it cannot lead anywhere else.
func (l Library) Find(name string) (Entry, error) {
	entries, err := l.List()
	if err != nil {
		return Entry{}, err
	}
	for _, fits := range []func(Entry) bool{
		func(e Entry) bool { return e.Name == name },
		func(e Entry) bool { return Stem(e.Name) == name || Stem(e.Name)+endings[0] == name },
	} {
		if i := slices.IndexFunc(entries, fits); i >= 0 {
			return entries[i], nil
		}
	}
	return Entry{}, api.Errorf(api.NotFound, "there is no config %q; %s", api.Excerpt(name),
		Describe(entries)).At("config")
}

// Describe names the entries, for a message.
func Describe(entries []Entry) string {
	const mostNamed = 100
	var names []string
	for _, entry := range entries[:min(len(entries), mostNamed)] {
		names = append(names, api.Excerpt(Stem(entry.Name)))
	}
	if len(entries) > mostNamed {
		names = append(names, "and more, which config://configs lists")
	}
	return "the configs are " + strings.Join(names, ", ")
}

// Read returns a config's text. It refuses a link that leaves the folder.
func (l Library) Read(entry Entry) ([]byte, error) {
	if entry.BuiltIn {
		return builtIn.ReadFile("builtin/" + entry.Name)
	}
	root, err := os.OpenRoot(l.Dir)
	if err != nil {
		return nil, unreadable(entry.Name, err)
	}
	defer root.Close()
	// Opening a pipe would wait for a writer.
	if info, err := root.Stat(entry.Name); err == nil && !info.Mode().IsRegular() {
		return nil, unreadable(entry.Name, errors.New("it is not a regular file"))
	}
	file, err := root.Open(entry.Name)
	if err != nil {
		return nil, unreadable(entry.Name, err)
	}
	defer file.Close()
	return ReadText(entry.Name, file)
}

// ReadText reads a config of at most MaxBytes, and returns it as Parse takes it.
func ReadText(name string, r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, unreadable(name, err)
	}
	if len(text) > MaxBytes {
		return nil, api.Errorf(api.TooLarge, "%s is above the limit of %d KiB for a config", name, MaxBytes>>10)
	}
	decoded, err := yamltext.Decode(string(text))
	if err != nil {
		return nil, unreadable(name, err)
	}
	return []byte(decoded), nil
}

// unreadable keeps the server's folders out of what callers see.
func unreadable(what string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return api.Errorf(api.BadData, "%s cannot be read: %v", what, err)
}
