package files

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/fsnotify/fsnotify"

	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/barfile/formats"
)

var _ feed.Watcher = (*Feed)(nil)

// Watch reports the symbols of each file in the folder that the operating system says has changed.
func (f *Feed) Watch(ctx context.Context, changed func(symbol string)) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	if err := watcher.Add(f.folder.path); err != nil {
		watcher.Close()
		return err
	}
	go func() {
		defer watcher.Close()
		for {
			select {
			case <-ctx.Done():
				return
			case <-watcher.Errors: // some changes were missed, and polling will find them
			case event := <-watcher.Events:
				for _, symbol := range f.symbolsIn(filepath.Base(event.Name)) {
					changed(strings.ToUpper(symbol))
				}
			}
		}
	}()
	return nil
}

// symbolsIn returns the symbols that a file answers to by its name, and those that it was last seen to hold.
func (f *Feed) symbolsIn(name string) []string {
	symbols := symbolsOf(formats.Stem(name))
	f.folder.mu.Lock()
	shared := f.folder.index.shared
	f.folder.mu.Unlock()
	for _, file := range shared {
		if file.name != name {
			continue
		}
		file.mu.Lock()
		for _, part := range file.parts {
			symbols = append(symbols, part.symbols...)
		}
		file.mu.Unlock()
	}
	return symbols
}
