package store

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/gofrs/flock"
)

func (s *Store) presenceFile(name string) *flock.Flock {
	return flock.New(filepath.Join(s.dir, fmt.Sprintf(".%x.running", sha256.Sum256([]byte(name)))))
}

// Announce shows other processes on this state directory that one is running under the name, until it ends.
// Many may announce one name, and a process may do so more than once.
func (s *Store) Announce(name string) error {
	if err := s.makeDir(); err != nil {
		return unusable(err)
	}
	file, _ := s.announced.LoadOrStore(name, s.presenceFile(name))
	if err := file.(*flock.Flock).RLock(); err != nil {
		return unusable(err)
	}
	return nil
}

// Announced reports whether a process that announced the name is still running.
func (s *Store) Announced(name string) (bool, error) {
	file := s.presenceFile(name)
	defer file.Close()
	free, err := file.TryLock()
	if err != nil {
		return false, unusable(err)
	}
	return !free, nil
}
