package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// A backup that is older than longestSave is not that of a save under way.
const longestSave = 5 * time.Second

// save makes text the file's content, and returns the content's hash.
func (d *document) save(ctx context.Context, text string) (hash string, err error) {
	data, err := d.charset.Encode(text)
	if err != nil {
		return "", err
	}
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if d.editor != nil {
		return hashOf(data), d.saveBuffer(ctx, string(data))
	}
	return hashOf(data), d.saveFile(data)
}

// saveFile changes the file in place, which alone keeps all that is tied to it: owner,
// access lists, hard links, and the mounts of containers and of the sandbox. Until
// that is done or undone the old content is in a backup, for a crash to leave behind.
func (d *document) saveFile(data []byte) error {
	if bytes.Equal(data, d.data) {
		return d.checkUnchanged()
	}
	backup, err := d.backUp()
	if err != nil {
		return err
	}
	whole := true
	if err = d.checkUnchanged(); err == nil {
		whole, err = d.overwrite(data)
	}
	switch {
	case !whole && backup != "":
		return fmt.Errorf("%w Its old content is in %s.", err, backup)
	case backup != "":
		_ = os.Remove(backup) // if it stays, the next save says so
	}
	return err
}

// backUp copies the content to a file beside it, which also keeps out any other save.
// It returns "" where no such file can be made, as in a read-only folder.
func (d *document) backUp() (path string, err error) {
	path = filepath.Join(filepath.Dir(d.real), "."+filepath.Base(d.real)+".skiff-backup")
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	switch {
	case errors.Is(err, fs.ErrExist):
		if info, err := os.Lstat(path); err != nil || time.Since(info.ModTime()).Abs() < longestSave {
			return "", d.errChanging()
		}
		return "", fmt.Errorf("An earlier save of %s was cut short, so it may be damaged, and nothing was written. "+
			"Compare it with its content from before, in %s. Mend it if it needs that, then delete that backup.", d.path, path)
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return "", errUnsaved(err)
	case err != nil:
		return "", nil
	}
	_, err = f.Write(d.data)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return "", errUnsaved(errors.Join(err, os.Remove(path)))
	}
	return path, nil
}

func (d *document) checkUnchanged() error {
	if now, err := d.readAll(); err != nil || !bytes.Equal(now, d.data) {
		return d.errChanging()
	}
	return nil
}

func errUnsaved(why error) error {
	return fmt.Errorf("Saving failed (%w). The file is as it was.", why)
}

func (d *document) errChanging() error {
	return fmt.Errorf("Something else is changing %s, so nothing was written. Read it and try again.", d.path)
}

// overwrite puts the old content back if it fails, and reports whether the file is whole.
func (d *document) overwrite(data []byte) (whole bool, err error) {
	defer d.restoreMode()
	// Grow first, so that a full disk shows before any old byte is touched.
	shared := min(len(data), len(d.data))
	touched := 0
	_, err = d.writeFrom(shared, data[shared:])
	if err == nil {
		touched, err = d.writeFrom(0, data[:shared])
	}
	if err == nil {
		touched = len(d.data)
		err = errors.Join(d.Truncate(int64(len(data))), d.Sync())
	}
	if err == nil {
		return true, nil
	}
	_, undoErr := d.writeFrom(0, d.data[:touched])
	if errors.Join(undoErr, d.Truncate(int64(len(d.data)))) != nil {
		return false, fmt.Errorf("Saving failed (%w), and so did restoring the old content. Tell the user that the file may be damaged.", err)
	}
	return true, errUnsaved(err)
}

// writeFrom is WriteAt, except that it counts the bytes of a partial write.
func (d *document) writeFrom(offset int, data []byte) (int, error) {
	if _, err := d.Seek(int64(offset), io.SeekStart); err != nil {
		return 0, err
	}
	return d.Write(data)
}

// restoreMode sets again the bits that a write clears, if the user may.
func (d *document) restoreMode() {
	if mode := d.info.Mode(); mode&(os.ModeSetuid|os.ModeSetgid) != 0 {
		_ = d.Chmod(mode)
	}
}
