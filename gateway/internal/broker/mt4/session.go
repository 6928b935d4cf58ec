package mt4

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/lease"
	"github.com/tickside/tickside/gateway/internal/recording"
)

const (
	// commandFile is the first of the EA's slots. It stops at a missing one, so no other is safe to use.
	commandFile = "DWX_Commands_0.txt"
	ownFolder   = "tickside"
	// ping is no command of the EA's, which drops it silently. The EA does one thing at a time,
	// so once a ping is gone, all before it has been answered and the files have been rewritten.
	ping = "PING"
	// heartbeat is several times the second in which a running EA rewrites its orders.
	heartbeat = 5 * time.Second

	late = "did not answer in time; check that the terminal and its DWX Connect Expert Advisor are running"
)

// session is exclusive use of the EA, among all processes. Replies name no command,
// so this is what ties one to its command.
type session struct {
	*Driver
	ctx     context.Context
	journal journal
	account accountInfo
	// open is as of the last command. closed is empty until readHistory.
	open, closed []ticket
	// charges are the fees and the like that readHistory found.
	charges []broker.Fill
	// withdrawn is set when the last command was not put in the folder, or was taken back from it.
	withdrawn bool
}

func (d *Driver) path(name ...string) string {
	return filepath.Join(d.settings.Dir, filepath.Join(name...))
}

// inSession runs work once the EA is idle and known to be on the right account.
func inSession[Answer any](
	ctx context.Context, d *Driver, work func(*session) (Answer, error),
) (answer Answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	if _, err := os.Stat(d.path(ordersFile)); err != nil {
		return answer,
			broker.Unavailable(service+" has no %s in dir (%v); attach the DWX Connect Expert Advisor to a chart, "+
				"and check that dir is its MQL4/Files/DWX", ordersFile, errors.Unwrap(err))
	}
	var hold *lease.Hold
	err = os.MkdirAll(d.path(ownFolder), 0o700)
	if err == nil {
		hold, err = d.lock.Acquire(ctx)
	}
	if err != nil {
		if ctx.Err() != nil {
			return answer, broker.Unavailable(service + " is busy with other requests")
		}
		return answer, broker.Unavailable(service+" cannot be locked; dir must be writable: %v", errors.Unwrap(err))
	}
	defer hold.Release()
	t := &session{Driver: d, ctx: lease.With(ctx, hold)}
	if err := t.begin(); err != nil {
		return answer, err
	}
	return work(t)
}

func (t *session) begin() error {
	ctx := t.ctx
	// An EA that seems dead still gets a moment, as a shared folder's clock may be off.
	if info, err := os.Stat(t.path(ordersFile)); err == nil && time.Since(info.ModTime()) > heartbeat {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, t.timeout/10)
		defer cancel()
	}
	if err := t.awaitIdle(ctx); err != nil {
		return err
	}
	return t.openJournal()
}

// awaitIdle waits until the EA is idle, and reads its orders. The ping replaces any
// command that a process left behind as it died, which must not run late.
func (t *session) awaitIdle(ctx context.Context) error {
	if err := t.deliver(ctx, ping); err != nil {
		return err
	}
	return t.readOrders()
}

// deliver waits for the EA to take a command, and takes it back if the EA does not.
func (t *session) deliver(ctx context.Context, name string, arguments ...any) error {
	fields := make([]string, len(arguments))
	for i, argument := range arguments {
		fields[i] = fmt.Sprint(argument)
	}
	// The EA drops an ID that is among its last 1000. Random ones need no agreement between processes.
	line := fmt.Sprintf("<:%d|%s|%s:>", 1+rand.Int32N(math.MaxInt32), name, strings.Join(fields, ","))
	t.withdrawn = name != ping
	if ctx.Err() != nil || lease.Lost(ctx) {
		return broker.Unavailable(service + " " + late)
	}
	if err := t.writeAtomically(t.path(commandFile), []byte(line), false); err != nil {
		return broker.Unavailable(service+" cannot be sent a command: %v", err)
	}
	t.record(recording.Exchange{Method: recording.SendCommand, Path: name, Request: strings.Join(fields, ",")})
	taken := t.await(ctx, func() bool {
		_, err := os.Stat(t.path(commandFile))
		return errors.Is(err, fs.ErrNotExist)
	})
	t.withdrawn = !taken && os.Remove(t.path(commandFile)) == nil && name != ping
	if !taken {
		return broker.Unavailable(service + " " + late)
	}
	return nil
}

// writeAtomically makes a file appear whole. The EA would read a half-written command, and delete it.
func (t *session) writeAtomically(path string, contents []byte, durable bool) error {
	file, err := os.Create(t.path(ownFolder, "draft"))
	if err != nil {
		return err
	}
	_, err = file.Write(contents)
	if err == nil && durable {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func (t *session) await(ctx context.Context, done func() bool) bool {
	for !done() {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(t.poll):
		}
	}
	return true
}

// execute runs a command and returns its reply, which may be a refusal.
func (t *session) execute(c command, arguments ...any) (message, error) {
	seen, err := t.messageKeys()
	if err != nil {
		return message{}, err
	}
	return t.exchange(seen, c, arguments...)
}

// exchange reads the messages only when the EA has finished. On Windows it
// cannot write a file that is being read, and does not try a message again.
func (t *session) exchange(seen []int64, c command, arguments ...any) (message, error) {
	if err := t.deliver(t.ctx, c.name, arguments...); err != nil {
		return message{}, err
	}
	if err := t.deliver(t.ctx, ping); err != nil {
		return message{}, err
	}
	reply, err := t.replyTo(c, seen)
	switch {
	case err != nil:
		return message{}, err
	case reply == nil:
		return message{}, broker.Unavailable(service+" gave no reply to %s; the Expert Advisor may have restarted",
			c.name)
	}
	return *reply, nil
}

// fetch runs a command that answers in a file, and fails if it is refused.
// The old file goes first, so that it cannot pass for the answer.
func (t *session) fetch(c command, file string, into any, arguments ...any) (message, error) {
	if err := os.Remove(t.path(file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return message{}, broker.Unavailable(service+" has a file that cannot be replaced: %v", err)
	}
	reply, err := t.execute(c, arguments...)
	switch {
	case err != nil:
		return reply, err
	case reply.failed():
		return reply, broker.Unavailable(service+" answered: %s", httpclient.Redact(reply.Description))
	}
	return reply, t.read(file, into)
}
