// Package secretfile writes files that only their owner may read, and that no
// reader ever sees half written.
package secretfile

import (
	"errors"
	"os"
	"path/filepath"
)

// Replace writes the file, whether or not it exists.
func Replace(path string, contents []byte) error { return write(path, contents, os.Rename) }

// Create writes the file unless it exists, which is an fs.ErrExist.
func Create(path string, contents []byte) error { return write(path, contents, os.Link) }

func write(path string, contents []byte, publish func(draft, path string) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, "."+filepath.Base(path)+"-*") // mode 0600
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(contents)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := publish(draft.Name(), path); err != nil {
		return err
	}
	// So that a power cut cannot bring a revoked key back. Windows cannot sync a folder.
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
	return nil
}
