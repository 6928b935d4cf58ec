package access

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/platform/secretfile"
)

// The versions of the key file's layout. A file is written in the earliest that can hold it, so an older release
// reads it until a subject is added, and then refuses it whole.
const (
	secretsFormat  = 1
	subjectsFormat = 2
)

const keyPrefix = "mt_"

// Key is what is stored of an API key. A key is 256 random bits, so a plain
// hash of it cannot be searched. A key for an OAuth provider's user has a Subject in place of a hash.
type Key struct {
	Name    string      `json:"name"`
	SHA256  string      `json:"sha256,omitempty"`
	Issuer  string      `json:"issuer,omitempty"`
	Subject string      `json:"subject,omitempty"`
	Scopes  []api.Scope `json:"scopes"`
	Created time.Time   `json:"created"`
}

// credential is what a caller proves, to be admitted as a key.
type credential struct{ sha256, issuer, subject string }

func (k Key) credential() credential { return credential{k.SHA256, k.Issuer, k.Subject} }

// hasOneCredential refuses a key with both kinds, since an older release would honour only its secret.
func (k Key) hasOneCredential() bool {
	if k.Subject != "" {
		return k.SHA256 == "" && isSubject(k.Subject)
	}
	return storedHash.MatchString(k.SHA256)
}

type keyFileContents struct {
	Format int   `json:"format"`
	Keys   []Key `json:"keys"`
}

// KeyFile is where keys are kept.
type KeyFile struct {
	Path string
	// Named is set when the operator chose Path, and so expects a file there.
	Named bool
}

// FindKeyFile returns the named file, or the one in the user's config directory.
// A user with no such directory gets a KeyFile with no Path, which never exists.
func FindKeyFile(named string) KeyFile {
	if named != "" {
		return KeyFile{Path: named, Named: true}
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return KeyFile{}
	}
	return KeyFile{Path: filepath.Join(dir, "tickside", "keys.json")}
}

// lockPath serialises writers. It stays, as evidence that keys were once made here.
func (f KeyFile) lockPath() string { return f.Path + ".lock" }

// Expected reports whether a missing file means lost keys rather than none yet.
func (f KeyFile) Expected() bool {
	// This runs on each keyless call, and usually the folder does not exist.
	return f.Named || f.Path != "" && exists(filepath.Dir(f.Path)) && (exists(f.lockPath()) || exists(f.Path))
}

// exists counts a link whose target has gone, and a file in a folder that cannot be read.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Read returns the keys. A missing file is an fs.ErrNotExist.
func (f KeyFile) Read() ([]Key, error) {
	encoded, err := os.ReadFile(f.Path)
	if err != nil {
		return nil, err
	}
	var contents keyFileContents
	// The decoder's message is left out: it could quote a key that was pasted in.
	if json.Unmarshal(jsonbind.Trim(encoded), &contents) != nil || contents.Format == 0 {
		return nil, fmt.Errorf("%s is empty or damaged; restore it, or delete it and create new keys", f.Path)
	}
	if contents.Format != secretsFormat && contents.Format != subjectsFormat {
		return nil, fmt.Errorf("%s has format %d, from a newer Tickside; this one reads up to format %d", f.Path,
			contents.Format, subjectsFormat)
	}
	for i, key := range contents.Keys {
		if !key.hasOneCredential() || CheckKeyName(key.Name) != nil || !allKnown(key.Scopes) {
			return nil, fmt.Errorf(
				"%s: entry %d needs a valid name, sha256 and scopes, or a subject in place of sha256", f.Path, i+1)
		}
	}
	return contents.Keys, nil
}

// storedHash is as hashKey writes it; no other spelling would ever match.
var storedHash = regexp.MustCompile(`^[0-9a-f]{64}$`)

func allKnown(scopes []api.Scope) bool {
	return !slices.ContainsFunc(scopes, func(scope api.Scope) bool { return !slices.Contains(api.AllScopes, scope) })
}

// A name is too short to be a key, so one pasted in its place is never stored or logged.
var keyName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\d][\pL\d_.@-]{0,39}$`) })

// CheckKeyName refuses a name that would not be safe in logs.
func CheckKeyName(name string) error {
	if !keyName().MatchString(name) {
		return errors.New("a key's name is 1 to 40 letters, digits and _ . @ -, and starts with a letter or a digit")
	}
	return nil
}

func hashKey(secret string) string {
	hash := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(hash[:])
}

// Create stores a new key's hash, and returns the key.
func (f KeyFile) Create(name string, scopes []api.Scope) (secret string, err error) {
	var random [32]byte
	_, _ = rand.Read(random[:]) // documented never to fail
	secret = keyPrefix + base64.RawURLEncoding.EncodeToString(random[:])
	return secret, f.add(Key{Name: name, SHA256: hashKey(secret), Scopes: scopes})
}

func (f KeyFile) add(added Key) error {
	if err := CheckKeyName(added.Name); err != nil {
		return err
	}
	added.Created = time.Now().UTC().Truncate(time.Second)
	return f.update(func(keys []Key) ([]Key, error) {
		for _, key := range keys {
			if key.Name == added.Name {
				return nil, fmt.Errorf("a key named %s exists; revoke it first, or choose another name", key.Name)
			}
			if key.sharesSubject(added) {
				return nil, fmt.Errorf("the key %s already names that subject; revoke it first", key.Name)
			}
		}
		return append(keys, added), nil
	})
}

// Revoke removes a key. The file stays when the last one goes, so callers stay shut out.
func (f KeyFile) Revoke(name string) error {
	if err := CheckKeyName(name); err != nil {
		return err
	}
	// Checked first, as the lock file that update leaves would shut callers out.
	if _, err := f.Read(); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no key named %s, and no key file at %s", name, f.Path)
	}
	return f.update(func(keys []Key) ([]Key, error) {
		// A file merged by hand may have the name twice.
		kept := slices.DeleteFunc(keys, func(key Key) bool { return key.Name == name })
		if len(kept) == len(keys) {
			return nil, fmt.Errorf("there is no key named %s; tickside keys list shows the names", name)
		}
		return kept, nil
	})
}

// update holds a lock, so that a revocation is never undone by a concurrent change.
func (f KeyFile) update(change func([]Key) ([]Key, error)) error {
	if f.Path == "" {
		return errors.New("this user has no config directory; give --keys FILE")
	}
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o700); err != nil {
		return err
	}
	if target, err := filepath.EvalSymlinks(f.Path); err == nil {
		f.Path = target // replace the file, not a link to it
	}
	lock := flock.New(f.lockPath())
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	keys, err := f.Read()
	if err != nil && !f.holdsNothing() {
		return err
	}
	keys, err = change(keys)
	if err != nil {
		return err
	}
	format := secretsFormat
	if slices.ContainsFunc(keys, func(key Key) bool { return key.Subject != "" }) {
		format = subjectsFormat
	}
	encoded, err := json.MarshalIndent(keyFileContents{format, keys}, "", "  ")
	if err != nil {
		return err
	}
	return secretfile.Replace(f.Path, append(encoded, '\n'))
}

func (f KeyFile) holdsNothing() bool {
	encoded, err := os.ReadFile(f.Path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(encoded)) == 0
}
