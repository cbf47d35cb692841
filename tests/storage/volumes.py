"""A file system for tests that has no rename or append, and fails when told to."""

from pyarrow import fs

from owl2vec_spark.storage.location import Location


class Killed(BaseException):
    pass


class Volume(fs.FileSystemHandler):
    """A disk with no rename or append. Its `failing`-th change breaks off, and so do all after."""

    def __init__(self, failing=None, error=Killed):
        self.disk, self.changes, self.failing, self.error = fs.LocalFileSystem(), 0, failing, error

    def change(self, frees_space=False):
        self.changes += 1
        if (
            self.failing
            and self.changes >= self.failing
            and (self.error is Killed or not frees_space)
        ):
            raise self.error

    def open_output_stream(self, path, metadata):
        # The worst case: the old content is gone, and the new is not there yet.
        if not self.failing or self.changes < self.failing:
            self.disk.open_output_stream(path, compression=None).close()
        self.change()
        return self.disk.open_output_stream(path, compression=None)

    def delete_file(self, path):
        self.change(frees_space=True)
        self.disk.delete_file(path)

    def delete_dir(self, path):
        self.change(frees_space=True)
        self.disk.delete_dir(path)

    def create_dir(self, path, recursive):
        self.disk.create_dir(path)

    def get_file_info(self, paths):
        return self.disk.get_file_info(paths)

    def open_input_file(self, path):
        return self.disk.open_input_file(path)

    def get_type_name(self):
        return "volume"

    def forbidden(self, *_):
        raise AssertionError("A volume cannot rename or append.")

    get_file_info_selector, open_input_stream = get_file_info, open_input_file
    move = open_append_stream = copy_file = normalize_path = forbidden
    delete_dir_contents = delete_root_dir_contents = forbidden


def on(volume, path):
    return Location(fs.PyFileSystem(volume), str(path), f"file:{path}")
