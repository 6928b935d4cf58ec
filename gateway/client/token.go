package client

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/tickside/tickside/internal/platform/secretfile"
)

// NewToken returns a random token of 256 bits.
func NewToken() string { return rand.Text() + rand.Text() }

func readToken(path string) (string, error) {
	contents, err := os.ReadFile(path)
	token := strings.TrimSpace(strings.TrimPrefix(string(contents), "\ufeff"))
	if err == nil && (token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' })) {
		err = fmt.Errorf("%s must hold the token alone, as one line of ASCII text", path)
	}
	return token, err
}

// LoadOrCreateToken reads a token file, creating it for its owner alone if it is missing.
func LoadOrCreateToken(path string) (string, error) {
	if token, err := readToken(path); !errors.Is(err, fs.ErrNotExist) {
		return token, err
	}
	// Another gateway may have just made one, and that one is kept.
	if err := secretfile.Create(path, []byte(NewToken()+"\n")); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return readToken(path)
}

// TokenFromFile returns an Options.Token that follows a file, so that a
// sidecar may start before its gateway has made the token.
func TokenFromFile(path string) func() (string, error) {
	var (
		mutex  sync.Mutex
		token  string
		readAt time.Time
	)
	return func() (string, error) {
		mutex.Lock()
		defer mutex.Unlock()
		if time.Since(readAt) > time.Second {
			fresh, err := readToken(path)
			if err != nil {
				return "", fmt.Errorf("--gateway-token-file: %w", err)
			}
			token, readAt = fresh, time.Now()
		}
		return token, nil
	}
}
