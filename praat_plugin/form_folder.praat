    folder Folder
