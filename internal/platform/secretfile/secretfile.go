// Package secretfile writes files that only their owner may read, and that no
// reader ever sees half written.
package secretfile

import (
	"errors"
	"os"
	"path/filepath"
)

// Replace writes the file, whether or not it exists.
func Replace(path string, contents []byte) error { return ReplaceWith(path, writing(contents)) }

// Create writes the file unless it exists, which is an fs.ErrExist.
func Create(path string, contents []byte) error { return CreateWith(path, writing(contents)) }

// ReplaceWith is Replace for contents that fill writes to an empty file, given by its path.
func ReplaceWith(path string, fill func(draft string) error) error {
	return write(path, fill, os.Rename)
}

// CreateWith is Create for contents that fill writes to an empty file, given by its path.
func CreateWith(path string, fill func(draft string) error) error { return write(path, fill, os.Link) }

func writing(contents []byte) func(draft string) error {
	return func(draft string) error { return os.WriteFile(draft, contents, 0o600) }
}

func write(path string, fill func(draft string) error, publish func(draft, path string) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, "."+filepath.Base(path)+"-*") // mode 0600
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	err = fill(draft.Name())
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
