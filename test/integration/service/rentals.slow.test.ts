import { rentalsFromTheCommandLine } from './rentals'

rentalsFromTheCommandLine('mysql8', 'opensearch')
rentalsFromTheCommandLine('mariadb', 'es9')
rentalsFromTheCommandLine('mysql8', 'es8')
rentalsFromTheCommandLine('mariadb', 'es8')
rentalsFromTheCommandLine('mysql8', 'es9')
